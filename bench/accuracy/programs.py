"""The programs that are recorded, as Debian ships them. Their windows are small, to leave the cores room."""

from dataclasses import dataclass, field

TROUBLES = ("sleep", "busy", "lock-work", "lock-sleep", "hog", "grab", "fsync", "redis", "pages", "yield", "poll",
            "quota", "stop", "shader")


@dataclass(frozen=True)
class Program:
    name: str
    command: tuple[str, ...]
    swap: str  # The function that the planter counts.
    uses_opengl: bool = False
    on_wayland: bool = False
    warm_up_seconds: int = 1  # From its first swap until it has a steady pace.
    files: dict[str, str] = field(default_factory=dict)  # In its home, which is also its working folder.

    def can_have(self, trouble: str) -> bool:
        return {"shader": self.uses_opengl, "grab": not self.on_wayland}.get(trouble, True)


GODOT_FILES = {
    "project.godot": """config_version=4
[application]
run/main_scene="res://main.tscn"
[debug]
settings/fps/force_fps=60
[rendering]
quality/driver/driver_name="GLES2"
""",
    "main.tscn": """[gd_scene format=2]
[node name="Sparks" type="CPUParticles2D"]
position = Vector2(80, 40)
amount = 300
spread = 180.0
initial_velocity = 40.0
""",
}

FIREFOX_FILES = {
    "page.html": """<canvas id="c" width="120" height="120"></canvas><script>
const pen = c.getContext("2d");
(function draw(time) {
  pen.fillStyle = `hsl(${time / 3 % 360} 80% 50%)`;
  pen.fillRect(0, 0, 120, 120);
  requestAnimationFrame(draw);
})(0);
</script>""",
    # Or the first start shows its own pages instead.
    "profile/user.js": """user_pref("browser.aboutwelcome.enabled", false);
user_pref("browser.preonboarding.enabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("termsofuse.bypassNotification", true);
""",
}

PROGRAMS = (
    # OpenGL, as fast as it can.
    Program("glxgears", ("glxgears", "-geometry", "200x200"), "glXSwapBuffers", uses_opengl=True),
    # Vulkan on lavapipe, as fast as it can.
    Program("vkcube", ("vkcube", "--width", "160", "--height", "160"), "vkQueuePresentKHR"),
    # A game engine on OpenGL, with a frame limiter.
    Program("godot", ("godot3-runner", "--path", ".", "--resolution", "160x120", "--audio-driver", "Dummy"),
            "glXSwapBuffers", uses_opengl=True, files=GODOT_FILES),
    # A game on SDL and OpenGL.
    Program("neverball", ("/usr/games/neverball",), "SDL_GL_SwapWindow", uses_opengl=True, warm_up_seconds=4,
            files={".neverball/neverballrc": "fullscreen 0\nwidth 160\nheight 120\nreflection 0\nshadow 0\n"}),
    # Drawn in software, with a sleep of a set length after each frame.
    Program("ripples", ("/usr/libexec/xscreensaver/ripples", "-geometry", "200x200", "-delay", "10000"),
            "XShmPutImage"),
    # A video player, whose own thread shows each picture at its time.
    Program("mpv", ("mpv", "--no-config", "--really-quiet", "--vo=x11", "av://lavfi:testsrc=size=160x120:rate=50"),
            "XShmPutImage"),
    # A client that its compositor paces.
    Program("weston-client", ("weston-simple-egl",), "eglSwapBuffers", uses_opengl=True, on_wayland=True),
    # A browser, in which several processes make each picture.
    Program("firefox", ("firefox-esr", "--profile", "profile", "--width", "450", "--height", "300", "page.html"),
            "wl_surface_commit", on_wayland=True, warm_up_seconds=5, files=FIREFOX_FILES),
)
