"""What the writers share. A writer first lowers the IR to what its language has, and then prints it."""
