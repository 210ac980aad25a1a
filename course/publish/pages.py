"""The templates of the feedback page and the class report."""

from markupsafe import Markup
from pygments.formatters import HtmlFormatter

from course.grading.exhibits import cell_text, exhibits_of
from course.marking.markup import templates

TEMPLATES = templates(__package__, "templates")
TEMPLATES.filters.update(three="{:.3f}".format, cell=cell_text)
TEMPLATES.globals["exhibits_of"] = exhibits_of
TEMPLATES.globals["code_colours"] = Markup(HtmlFormatter(style="xcode").get_style_defs(".code"))
