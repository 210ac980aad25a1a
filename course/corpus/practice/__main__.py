"""`python -m course.corpus.practice` writes the packaged piles again, after a change to the generator."""

from course.corpus.piles import split_piles
from course.corpus.practice.generator import ORIGIN, SEED, generate
from course.corpus.store import PRACTICE, write_piles
from course.lab.data import PACKAGED

if __name__ == "__main__":
    write_piles(split_piles(generate(SEED)), ORIGIN, PACKAGED, PRACTICE)
