"""axe-core's WCAG 2.2 AA rules, and the width of a small phone."""

from axe_playwright_python.base import AXE_SCRIPT

from tests.support.browser import DESKTOP, PHONE

WCAG = {"type": "tag", "values": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}
# The only rules whose outcome depends on colours or on the layout.
VISUAL = ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "target-size"]
VIEWS = [(PHONE, "dark", VISUAL), (DESKTOP, "light", WCAG)]

FIND_FAULTS = """async (runOnly) => {
    const folded = [...document.querySelectorAll("details:not([open])")];
    for (const one of folded) one.open = true;
    await document.fonts.ready;
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);  // for resize observers
    const {scrollWidth, clientWidth} = document.documentElement;
    // The rest of a long list is more of the same, and would take most of the time.
    const rest = `tbody > :nth-child(n+9), .slip:nth-child(n+3), article:nth-of-type(n+5),
        :nth-child(n+3) > .opblock-tag-section`;
    for (const one of document.querySelectorAll(rest)) one.remove();
    const {violations} = await axe.run({runOnly, resultTypes: ["violations"], preload: false});
    const faults = violations.flatMap(({id, nodes}) => nodes.map(({html}) => `${id}: ${html}`));
    if (scrollWidth > clientWidth) faults.push(`${scrollWidth} px wide`);
    for (const one of folded) one.open = false;
    return faults;
}"""


def faults_on(page):
    page.wait_for_load_state()
    page.evaluate(AXE_SCRIPT)
    faults = []
    for size, scheme, rules in VIEWS:
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        faults += [f"{scheme}, {fault}" for fault in page.evaluate(FIND_FAULTS, rules)]
    return faults
