"""What a user can do, as plain functions shared by the window and the command line."""
