import re

from course.grading.api import aspect, right, wrong


def compare(answer, text, n):
    answer.compare(text, n, case=f"For {text!r} and n={n}")


@aspect(1)
def test_cuts_from_the_first_match(answer):
    compare(answer, "Left lobe, diagram 2. diagnosis: Thymoma, type B. See diagnosis above.", 18)
    compare(answer, "diagnoses:\nGlioma, grade 2", 14)
    compare(answer, "Frozen, nondiagnostic.", 50)


@aspect(1)
def test_any_letter_case_or_no_match_at_all(answer):
    compare(answer, "Eye. FINAL DiaGNOSIS: Melanoma. Prior diagnosis: nevus.", 19)
    compare(answer, "Diagnotic slip. Left Kidney, 4 cm mass.", 10)
    compare(answer, "", 10)


@wrong("minds the letter case", 'Headings are often in capitals. Find "diagnos" in any case.')
def lower_case_only(text, n):
    start = text.find("diagnos")
    return text if start < 0 else text[start : start + n]


@wrong("returns lower-cased text", "Search a lower-cased copy if you like, but cut the original.")
def lowered(text, n):
    start = text.lower().find("diagnos")
    return text if start < 0 else text.lower()[start : start + n]


@wrong("cuts when there is no match", "find() gives -1 for no match. Return the whole text then.")
def trusts_find(text, n):
    start = text.lower().find("diagnos")
    return text[start : start + n]


@wrong("starts after the match", 'The n characters begin with "diagnos" itself.')
def skips_the_word(text, n):
    start = text.lower().find("diagnos")
    return text if start < 0 else text[start + 7 : start + 7 + n]


@wrong("takes a match at 0 for no match", "A report can open with its diagnosis, at position 0.")
def not_at_the_start(text, n):
    start = text.lower().find("diagnos")
    return text[start : start + n] if start > 0 else text


@wrong("stops at a line break", "A dot in a pattern does not match a new line. Slice the text instead.")
def one_line(text, n):
    match = re.search("diagnos.*", text, re.IGNORECASE)
    return match[0][:n] if match else text


@right
def position_by_position(text, n):
    starts = [i for i in range(len(text)) if text[i : i + 7].upper() == "DIAGNOS"]
    return text[starts[0] :][:n] if starts else text
