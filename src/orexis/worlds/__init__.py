"""What an agent lives in: worlds as tables, the built-in ones, their channels, and Gymnasium environments."""
