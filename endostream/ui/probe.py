"""List the monitors, or fail as a window would. `endostream doctor` runs this."""

from endostream.ui.application import application

if __name__ == "__main__":
    for number, screen in enumerate(application().screens(), 1):
        size = screen.size() * screen.devicePixelRatio()
        mode = f"{size.width()}×{size.height()} at {screen.refreshRate():.0f} Hz"
        print(f"{number}: {screen.name()} {mode}")
