import math

from course.grading.api import as_number, aspect, right, wrong

BY_HAND = True


def compare(answer, n_reports, n_in_class, n_test):
    case = f"A class of {n_in_class} among {n_reports} reports, {n_test} of them tested"
    answer.compare(n_reports, n_in_class, n_test, read=as_number, case=case)


@aspect(1)
def test_missing_from_the_test_set(answer):
    compare(answer, 14, 4, 3)
    compare(answer, 9, 7, 3)


@aspect(1)
def test_missing_from_either_side(answer):
    compare(answer, 12, 3, 5)
    compare(answer, 10, 2, 9)
    compare(answer, 7, 1, 3)


@aspect(1)
def test_thousands_of_reports(answer):
    compare(answer, 3000, 12, 750)


@wrong("forgets the training side", "A class is also lost when all of its reports land in the test set.")
def one_side_only(n_reports, n_in_class, n_test):
    return math.comb(n_reports - n_in_class, n_test) / math.comb(n_reports, n_test)


@wrong(
    "tosses a coin for each report",
    "Exactly n_test reports are drawn, so each draw changes the next one's odds.",
)
def independent_reports(n_reports, n_in_class, n_test):
    share = n_test / n_reports
    return (1 - share) ** n_in_class + share**n_in_class


@wrong("draws with replacement", "A report cannot be drawn twice. Count the possible test sets instead.")
def with_replacement(n_reports, n_in_class, n_test):
    return (1 - n_in_class / n_reports) ** n_test


@wrong(
    "divides huge numbers too early",
    "The counts are too large for a float. Keep them as whole numbers, and divide once at the end.",
    when="OverflowError",
)
def float_factorials(n_reports, n_in_class, n_test):
    def ways(n, k):
        return math.factorial(n) / math.factorial(k) / math.factorial(n - k) if k <= n else 0

    others = n_reports - n_in_class
    return (ways(others, n_test) + ways(others, n_reports - n_test)) / ways(n_reports, n_test)


@right
def one_report_at_a_time(n_reports, n_in_class, n_test):
    return sum(
        math.prod(max(side - placed, 0) / (n_reports - placed) for placed in range(n_in_class))
        for side in (n_test, n_reports - n_test)
    )
