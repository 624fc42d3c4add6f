"""The only part that knows how the operating system confines a process."""
