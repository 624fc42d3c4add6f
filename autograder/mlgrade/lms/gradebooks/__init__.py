"""The sheet that each LMS gives out, and the form in which it takes marks back."""
