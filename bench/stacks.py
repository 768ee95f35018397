# Three seconds of the interpreter and of its modules in C, for bench/stacks.
import json
import re
import time
import zlib


def fib(n: int) -> int:
    return n if n < 2 else fib(n - 1) + fib(n - 2)


data = [{"id": i, "name": "item %d" % i, "tags": [str(j) for j in range(i % 9)]} for i in range(20000)]
while time.process_time() < 3:
    text = json.dumps(data)
    sorted(json.loads(text), key=lambda row: str(row["name"]))
    re.findall(r"item (\d+)", text)
    zlib.compress(text.encode())
    fib(24)
