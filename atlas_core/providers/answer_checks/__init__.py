"""What real models get wrong in an answer that is well-formed, whatever its protocol."""
