"""From one submission to its result: the student process, the graders and the calls between them."""
