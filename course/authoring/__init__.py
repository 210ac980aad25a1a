"""From source/ to release/ and solutions/, the release gates and the student kit."""
