import numpy as np

from course.grading.api import as_texts, as_unordered, aspect, right, wrong

GROUPS = ["ZF", "06", "KL", "ZF", "A2", "KL", "06", "ZF", "NA", "3C", "A2", "3C", "NA", "GV", "GV", "BP"]


def distinct(result):
    return sorted(set(as_texts(as_unordered(result))))


@aspect(2)
def test_finds_the_groups_on_both_sides(answer):
    for train, test in [([4, 0, 1, 2], [3, 5, 8]), ([0, 3, 1], [2, 5, 4])]:
        case = (
            f"Training rows in {[GROUPS[row] for row in train]}, test rows in {[GROUPS[row] for row in test]}"
        )
        mistakes = [shared_rows, every_group, assumes_two_piles]
        answer.compare(GROUPS, train, test, read=distinct, case=case, mistakes=mistakes)


@aspect(1)
def test_names_each_once_in_order(answer):
    train, test = [0, 1, 2, 4, 8, 9, 13, 15], [3, 5, 6, 7, 10, 11, 12, 14]
    answer.compare(GROUPS, train, test, read=as_texts, case="Seven shared groups, one with two test rows")


@wrong("compares rows", "Two different rows can belong to one group. Compare the rows' groups.")
def shared_rows(groups, train_rows, test_rows):
    return sorted({groups[row] for row in set(train_rows) & set(test_rows)})


@wrong("takes the union", "Keep only the groups found on both sides.")
def every_group(groups, train_rows, test_rows):
    return sorted({groups[row] for row in [*train_rows, *test_rows]})


@wrong("counts rows in neither list", "A row that is not tested need not be a training row. Use train_rows.")
def assumes_two_piles(groups, train_rows, test_rows):
    others = {group for row, group in enumerate(groups) if row not in test_rows}
    return sorted(others & {groups[row] for row in test_rows})


@wrong("repeats a group", "Name each group once, however many rows it has.")
def once_a_row(groups, train_rows, test_rows):
    seen = {groups[row] for row in train_rows}
    return sorted(groups[row] for row in test_rows if groups[row] in seen)


@right
def with_numpy(groups, train_rows, test_rows):
    names = np.array(groups)
    return np.intersect1d(names[train_rows], names[test_rows])
