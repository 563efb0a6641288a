"""Images, speech, transcription and embeddings, a module per family of APIs."""
