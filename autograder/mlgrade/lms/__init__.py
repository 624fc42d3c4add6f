"""What each learning management system gives and takes."""
