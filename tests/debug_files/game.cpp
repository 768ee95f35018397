// Code for the tests of symbols to look up. The PDBs beside it are made from it: run make-pdbs after a change.
namespace game {

volatile int sink;

struct Body {
  __attribute__((always_inline)) void Touch(int value) {
    sink = value;
    sink = value * mass;
  }
  int mass;
};

__attribute__((always_inline)) inline void Collide(Body& body, int steps) {
  for (int i = 0; i < steps; ++i) {
    body.Touch(i);
    sink = sink + 3;
  }
}

__attribute__((noinline)) static void Hidden(int value) { sink = value + sink; }

__attribute__((noinline)) void Physics(Body& body, int steps) {
  Hidden(steps);
  Collide(body, steps);
  sink = 7;
}

__attribute__((noinline)) void Draw() { sink = 11; }

}  // namespace game

extern "C" int Start() {
  game::Body body{game::sink};
  game::Physics(body, game::sink);
  game::Draw();
  return 0;
}
