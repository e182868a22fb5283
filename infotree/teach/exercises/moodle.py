"""A question bank in Moodle's XML: https://docs.moodle.org/en/Moodle_XML_format."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from infotree.model.wording import visible
from infotree.teach.blocks import Block, Paragraph
from infotree.teach.exercises.exercise import Exercise
from infotree.teach.exercises.question import ROUNDING
from infotree.teach.exercises.schemes import Feedback, NumberScheme
from infotree.teach.exercises.tree_questions import TreeAnswer
from infotree.teach.formats import markdown

ONE_CHOICE = {"single": "true", "shuffleanswers": "1", "answernumbering": "abc"}


def write(title: str, versions: list[list[Exercise]]) -> str:
    """Return a category for each question, from which a quiz can draw one version at random."""
    quiz, title = Element("quiz"), visible(title)
    for number, tasks in enumerate(zip(*versions, strict=True), 1):
        # A slash parts categories, unless it is doubled.
        path = f"$course$/{title.replace('/', '//')}/Question {number}: {tasks[0].topic}"
        _text(SubElement(quiz, "question", type="category"), "category", path)
        for version, task in enumerate(tasks, 1):
            _question(quiz, f"Question {number}: {task.topic}, version {version}", task)
    indent(quiz)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(quiz, encoding="unicode")


def _question(quiz: Element, name: str, task: Exercise) -> None:
    element, question = SubElement(quiz, "question"), task._question
    _text(element, "name", name)
    _html(element, "questiontext", task._statement())
    _html(element, "generalfeedback", [ROUNDING, *task._solution()])
    SubElement(element, "defaultgrade").text = "1"
    if isinstance(question, TreeAnswer):
        element.set("type", "matching")
        SubElement(element, "shuffleanswers").text = "false"
        pairs, offered = question.matches()
        spare = [("", word) for word in offered if word not in dict(pairs).values()]
        for prompt, word in pairs + spare:  # An answer without a prompt is a distractor.
            _text(_html(element, "subquestion", [Paragraph(prompt)]), "answer", visible(word))
    elif isinstance(scheme := question.scheme, NumberScheme):
        element.set("type", "numerical")
        for value, tolerance, feedback in scheme.windows:
            answer = _mark(_text(element, "answer", f"{value:.12g}"), feedback)
            SubElement(answer, "tolerance").text = f"{tolerance:.12g}"
        SubElement(_mark(_text(element, "answer", "*"), scheme.otherwise), "tolerance").text = "0"
    else:
        element.set("type", "multichoice")
        for tag, setting in ONE_CHOICE.items():
            SubElement(element, tag).text = setting
        for word, feedback in scheme.words:
            _mark(_html(element, "answer", [Paragraph(word)]), feedback)


def _mark(answer: Element, feedback: Feedback) -> Element:
    answer.set("fraction", "100" if feedback else "0")
    _html(answer, "feedback", [Paragraph(feedback.message)])
    return answer


def _text(parent: Element, tag: str, text: str) -> Element:
    element = SubElement(parent, tag)
    SubElement(element, "text").text = text
    return element


def _html(parent: Element, tag: str, blocks: Iterable[Block]) -> Element:
    """Add plain HTML, by way of Markdown: Moodle's editor would drop a page's styles."""
    from markdown_it import MarkdownIt

    page = MarkdownIt("commonmark").enable("table").render(markdown.write(list(blocks)))
    page = page.replace("<table>", '<table class="generaltable" style="width: auto">')
    element = _text(parent, tag, page.strip())
    element.set("format", "html")
    return element
