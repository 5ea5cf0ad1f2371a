"""The offline trainer: from unlabelled footage to weights."""
