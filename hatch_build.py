"""Puts the course content into the wheel."""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CourseContent(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install would leave these answers among the libraries, which students' code may read.
        if version != "editable":
            build_data["force_include"] |= {name: f"course/content/{name}" for name in self.config["content"]}
