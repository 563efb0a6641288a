"""Finding an AppTest's widgets by their labels, as a user does."""


def labelled(widgets, label):
    [widget] = [widget for widget in widgets if widget.label == label]
    return widget


def press(app, label):
    labelled(app.button, label).click().run()
    assert not app.exception
    return app


def said(elements):
    """The text of alerts or captions, without Markdown's escapes."""
    source = "\n".join(element.value for element in elements)
    return source.replace(":gray[]", "").replace("\\", "")
