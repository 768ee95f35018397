// Shaders that are compiled in a frame, by the driver of the program's own OpenGL context.
#include <dlfcn.h>

#include "troubles.h"

namespace planter {
namespace {

constexpr unsigned kPoints = 0;
constexpr unsigned kFragmentShader = 0x8B30;
constexpr unsigned kVertexShader = 0x8B31;
constexpr unsigned kLinkStatus = 0x8B82;
constexpr unsigned kCurrentProgram = 0x8B8D;

// With the vendor-neutral libraries, either's functions serve any context.
void* FindInOpenGl(const char* name) {
  using LookUp = void* (*)(const char*);
  static const LookUp look_up = [] {
    if (void* glx = dlopen("libGLX.so.0", RTLD_LAZY | RTLD_NOLOAD))
      return reinterpret_cast<LookUp>(dlsym(glx, "glXGetProcAddress"));
    void* egl = dlopen("libEGL.so.1", RTLD_LAZY | RTLD_NOLOAD);
    Require(egl != nullptr, "find OpenGL in the program");
    return reinterpret_cast<LookUp>(dlsym(egl, "eglGetProcAddress"));
  }();
  return look_up(name);
}

template <typename Result = void, typename... Arguments>
Result Gl(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(FindInOpenGl(name))(arguments...);
}

// Each is new, so that no cache has it.
std::string NewFragmentShader() {
  static int made = 0;
  std::string source = "#version 100\nprecision mediump float;\nvoid main() { vec4 c = gl_FragCoord;\n";
  for (int line = 0; line < 2; ++line)
    source += "c = c.yzwx * fract(c * " + std::to_string(++made) + ".5) + c.wxyz;\n";
  return source + "gl_FragColor = c; }\n";
}

void Attach(unsigned program, unsigned stage, const char* source) {
  const auto shader = Gl<unsigned>("glCreateShader", stage);
  Gl("glShaderSource", shader, 1, &source, static_cast<const int*>(nullptr));
  Gl("glCompileShader", shader);
  Gl("glAttachShader", program, shader);
  Gl("glDeleteShader", shader);
}

}  // namespace

// A driver makes the machine code at the first draw, so a point is drawn, outside the picture.
extern "C" [[gnu::noinline]] void LoadMaterials(Nanoseconds length) {
  int programs_own = 0;
  Gl("glGetIntegerv", kCurrentProgram, &programs_own);
  for (const Nanoseconds end = ThreadTime() + length; ThreadTime() < end;) {
    const auto program = Gl<unsigned>("glCreateProgram");
    Attach(program, kVertexShader, "#version 100\nvoid main() { gl_Position = vec4(9.0, 9.0, 9.0, 1.0); }\n");
    Attach(program, kFragmentShader, NewFragmentShader().c_str());
    Gl("glLinkProgram", program);
    int is_linked = 0;
    Gl("glGetProgramiv", program, kLinkStatus, &is_linked);
    Require(is_linked != 0, "compile a shader");
    Gl("glUseProgram", program);
    Gl("glDrawArrays", kPoints, 0, 1);
    Gl("glUseProgram", programs_own);
    Gl("glDeleteProgram", program);
  }
  Gl<unsigned>("glGetError");  // A core context refuses to draw without a vertex array.
}

Trouble Shader() {
  return [](Nanoseconds length) {
    const Nanoseconds before = ThreadTime();
    LoadMaterials(length);
    return Truth{.kind = "cpu", .words = {"shader"}, .length = ThreadTime() - before};
  };
}

}  // namespace planter
