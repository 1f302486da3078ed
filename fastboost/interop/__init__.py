"""Models to and from other libraries, which are imported only when they are needed."""
