"""`course erase` takes one student out of all that we wrote. `course rename` does so for one of their ids."""
