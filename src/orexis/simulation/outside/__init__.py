"""Lives out the lifetimes of outside learners, each in a process that may fail."""
