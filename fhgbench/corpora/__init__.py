"""Dataset loaders, one module per corpus. Each loader returns a `Corpus` or an `ImageCorpus`."""
