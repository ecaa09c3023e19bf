"""The blocks of a page that a program writes. This needs no package, so all can import it."""


def replace(page: str, name: str, body: str) -> str:
    """The page with `body` between <!-- begin NAME --> and <!-- end NAME -->."""
    begin, end = f"<!-- begin {name} -->", f"<!-- end {name} -->"
    before, _, rest = page.partition(begin)
    if page.count(begin) != 1 or rest.count(end) != 1:
        raise ValueError(f"the page must have {begin} and then {end} once")
    return f"{before}{begin}\n\n{body}\n\n{end}{rest.partition(end)[2]}"
