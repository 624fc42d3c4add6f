"""What an assignment downloads: HTTP replies that are fetched once, kept, and played back."""
