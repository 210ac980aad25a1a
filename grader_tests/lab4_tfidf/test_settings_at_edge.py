from course.grading.api import as_text, as_unordered, aspect, right, wrong


def as_names(value):
    return sorted(as_text(name, "each name") for name in as_unordered(value))


def compare(answer, best, grid):
    answer.compare(best, grid, read=as_names, case=f"When {best} wins on the grid {grid}")


@aspect(1)
def test_both_edges_of_unsorted_lists(answer):
    grid = {"C": [3.0, 0.3, 30.0], "k": [100, 1000, 10], "min_df": [2, 1, 5]}
    compare(answer, {"C": 0.3, "k": 1000, "min_df": 2}, grid)
    compare(answer, {"C": 3.0, "k": 100, "min_df": 2}, grid)


@aspect(1)
def test_only_numbers_have_edges(answer):
    grid = {"log": [True, False], "tf": ["log", "raw"], "k": [300], "shift": [0, 1]}
    compare(answer, {"log": True, "tf": "raw", "k": 300, "shift": 1}, grid)
    compare(answer, {"most": 50, "k": 10}, {"most": [50, 500, None], "k": [10, 30, "all"]})


def is_numeric(values, kinds=(int, float)):
    return len(values) > 1 and all(type(value) in kinds for value in values)


@wrong("goes by position", "The lists need not be sorted. Compare with the smallest and largest value.")
def first_or_last(best, grid):
    return [name for name, v in grid.items() if is_numeric(v) and best[name] in (v[0], v[-1])]


@wrong("checks only the top", "A winner at the smallest value also calls for a wider grid.")
def largest_only(best, grid):
    return [name for name, v in grid.items() if is_numeric(v) and best[name] == max(v)]


@wrong("takes True for a number", "Python counts a bool as an int, but nothing lies beyond True or False.")
def with_flags(best, grid):
    return [n for n, v in grid.items() if is_numeric(v, (int, float, bool)) and best[n] in (min(v), max(v))]


@wrong("flags a fixed setting", "A list with one value was not searched, so it has no edge.")
def with_single_values(best, grid):
    return [n for n, v in grid.items() if is_numeric(v * 2) and best[n] in (min(v), max(v))]


@right
def not_strictly_inside(best, grid):
    return {name for name, v in grid.items() if is_numeric(v) and not min(v) < best[name] < max(v)}
