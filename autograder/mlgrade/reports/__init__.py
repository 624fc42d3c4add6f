"""What people read: pages, the gradebook and Gradescope's results."""
