"""What the site does behind its pages: taking uploads, checking them, and keeping marks current."""
