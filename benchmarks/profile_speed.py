"""Times `orexis profile` as a whole process, once it has compiled."""

from timing import process_seconds

COMMANDS = [
    *(f"bandit --observations 1:{steps} --actions 1:{steps}" for steps in (9, 50, 200, 1000)),
    "boxes --reward paper",
]

if __name__ == "__main__":
    for world in ("bandit", "boxes"):
        process_seconds("profile", world, "--precision", "0.5")
    for command in COMMANDS:
        print(f"{command:50}{process_seconds('profile', *command.split()):6.1f} s")
