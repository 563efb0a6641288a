"""Every stated limit, tried at and past its value under caps on memory and time."""
