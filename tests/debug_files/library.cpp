// Built without debug information, so that a PDB has only its public symbols.
volatile int counter;

struct Mixer {
  int Play(const char* name, float volume);
};

int Mixer::Play(const char* name, float /*volume*/) { return counter = *name; }

__attribute__((noinline)) static int Unlisted(int value) { return counter = value * counter; }

extern "C" int __stdcall Plain(int value) { return Unlisted(value) + 1; }
