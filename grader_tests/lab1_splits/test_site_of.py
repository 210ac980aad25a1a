from course.grading.api import aspect, right, wrong


@aspect(1)
def test_plain_barcodes(answer):
    for barcode in ["TCGA-KL-8323", "TCGA-06-0125", "TCGA-NA-A4QV"]:
        answer.compare(barcode, case=f"For {barcode}")


@aspect(1)
def test_barcodes_with_a_file_id(answer):
    for barcode in ["TCGA-3C-ZZ01.5d1e07aa-41b2-4c6f-9e03-77aa01bc52de", "TCGA-02-ZZ02.C0FFEE"]:
        answer.compare(barcode, case=f"For {barcode}")


@wrong("turns the site into a number", "A site is a name. Keep it as text, so that 06 keeps its zero.")
def as_a_number(barcode):
    site = barcode.split("-")[1]
    return int(site) if site.isdigit() else site


@wrong("counts from the end", "The file id has hyphens of its own, so count parts from the start.")
def from_the_end(barcode):
    return barcode.split("-")[-2]


@wrong("takes the patient", "Python counts from 0, so the middle one of three parts is number 1.")
def third_part(barcode):
    return barcode.split("-")[2]


@wrong("expects exactly three parts", "A file id adds more hyphens, and so more parts.", when="ValueError")
def unpacks_three(barcode):
    _, site, _ = barcode.split("-")
    return site


@right
def by_position(barcode):
    return barcode[5:7]
