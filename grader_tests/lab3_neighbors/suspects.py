"""A label or a k says little: on one input, several mistakes give the same wrong result."""

import copy
import functools

import numpy as np


def results_on(function, cases):
    results = []
    for args in cases:
        try:
            results.append(repr(np.asarray(function(*copy.deepcopy(args))).tolist()))
        except Exception as error:
            results.append(type(error).__name__)
    return results


class Cases:
    """Named inputs. A mistake is blamed only if it agrees with the answer on every one of them."""

    def __init__(self, read, mistakes, **cases):
        self._read, self._mistakes, self._cases = read, mistakes, cases
        self._inputs = [args for _, *args in cases.values()]

    def compare(self, answer, *names):
        for name in names:
            description, *args = self._cases[name]
            answer.compare(*args, read=self._read, case=description, mistakes=self._suspects(answer))

    @functools.cached_property
    def _known(self):
        return [(mistake, results_on(mistake, self._inputs)) for mistake in self._mistakes()]

    def _suspects(self, answer):
        # A generator, so that a right answer never pays for it.
        got = answer.run(results_on, self._inputs)
        yield from (mistake for mistake, results in self._known if results == got)
