from html.parser import HTMLParser

import numpy as np

from app.domain.measurement import ReportOptions
from app.formats.spreadsheet import Sheet
from app.services.reporting.charts import Bar, ChartSeries, ColumnChart, PointChart, PointGroup
from app.services.reporting.html import ENVIRONMENT, write_html


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


def test_users_text_stays_text_and_nothing_is_linked(tmp_path):
    name = '"><script>猫'
    sheet = Sheet("", [name], [[name], [name]])
    columns = ColumnChart(name, [name], [ChartSeries(name, name, [4])])
    points = PointChart(name, [PointGroup(name, name, [1, 3], 2, (0, 4))])
    write_html(
        tmp_path,
        "image_report.html",
        ReportOptions(name, name, name),
        **dict.fromkeys(["title", "subtitle", "undated_note", "method"], name),
        measured={
            **dict.fromkeys(["interval_note", "events_note"], name),
            **dict.fromkeys(["regions", "events"], sheet),
            "notes": [name],
            "activity": columns,
            "classes": [{"name": name, "charts": [points], "histogram": columns, "table": sheet}],
        },
        **{key: [name] for key in ("range_notes", "omission_notes", "unreadable_names")},
        bars=[Bar(name, name, 3, (2, 5))],
        totals=sheet,
        directories=sheet,
        charts=[columns],
        examples=[(np.zeros((9, 9, 3), np.uint8), name)],
        settings={name: name},
    )
    page = Tags((tmp_path / "report.html").read_text("utf-8"))
    assert not page.all("script")
    assert name in page.texts
    links = [
        attributes[key]
        for _, attributes in page.tags
        for key in ("src", "href")
        if key in attributes
    ]
    assert [link.split(",")[0] for link in links] == ["data:image/jpeg;base64"]


def test_bars_and_columns_are_in_proportion():
    macros = ENVIRONMENT.get_template("macros.html").module
    bars = Tags(macros.bar_chart("", [Bar("a", "red", 10), Bar("b", "red", 40, (30, 50))])).all(
        "rect"
    )
    assert float(bars[1]["width"]) == 4 * float(bars[0]["width"])
    series = [ChartSeries("a", "red", [10, 0]), ChartSeries("b", "blue", [10, 40])]
    lower, upper, alone = Tags(macros.column_chart(ColumnChart("", ["May", "June"], series))).all(
        "rect"
    )
    assert float(upper["y"]) + float(upper["height"]) == float(lower["y"])
    assert float(alone["height"]) == 4 * float(lower["height"])
