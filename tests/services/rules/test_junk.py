import pytest

from spotcrawl.services.rules.content.junk import is_bot_check, junk_in
from spotcrawl.topics.records import Page, Seed, Task

STORY = "The miller opened the sluice at dawn, and the wheel began to turn. " * 8


@pytest.mark.parametrize(
    ("title", "heading", "text"),
    [
        ("Just a moment...", "mills.test", "Verifying you are human. This may take a few seconds."),
        ("Just a moment...", "", "Enable JavaScript and cookies to continue"),
        (
            "Making sure you’re not a bot!",
            "",
            "Making sure you’re not a bot! " + "It stops scraping. " * 40,
        ),
        ("Attention Required! | Shield", "Sorry, you have been blocked", "This site uses a shield"),
        ("Mills", "Pardon Our Interruption", "Something about your browser looked unusual."),
        ("Mills", "", "Our systems have detected unusual traffic from your computer network."),
        ("Mills", "", "Press & Hold to confirm you are a human (and not a bot)."),
        ("Access Denied", "Access Denied", "You don't have permission to access it. Reference #1"),
        ("Security check", "", "Security check"),
        ("Request Rejected", "", "The requested URL was rejected. Your support ID is: 123"),
        ("One moment, please...", "", "Please wait while your request is being verified..."),
        ("mills.test", "", "Please enable JS and disable any ad blocker"),
        ("Access Denied - Website Firewall", "", "Your address is blocked."),
        ("Einen Moment bitte", "", "Bitte bestätigen Sie, dass Sie ein Mensch sind."),
        ("Ой!", "", "Подтвердите, что вы не робот"),
        ("安全验证", "", "请完成下方验证后继续操作"),
    ],
)
def test_bot_checks(title, heading, text):
    assert junk_in(title, heading, f"{heading}\n{text}") == "bot-check"


@pytest.mark.parametrize(
    ("title", "heading", "text"),
    [
        ("404 Not Found", "Not Found", "The requested URL was not found on this server."),
        ("Page not found – Mills", "Oops! That page can’t be found.", "Maybe try a search?"),
        ("Mills", "404", "Go home"),
        ("Mills", "Error 404", "It may have moved. " * 20),
        ("Mills", "Sorry", "The page you were looking for doesn't exist."),
        ("Mills", "We couldn't find that page", "Try the search."),
        ("Mills", "Message", "Invalid Thread specified. Please notify the administrator."),
        ("Mills", "Product not found", "See our other flours."),
        ("Mills", "Nothing here", "It looks like nothing was found at this location."),
        ("Seite nicht gefunden | Mühlen", "", "Bitte nutzen Sie die Suche."),
        ("Moulins", "Page introuvable", "Retournez à l'accueil."),
        ("Molinos", "Página no encontrada", "Vuelve al inicio."),
        ("Мельницы", "Страница не найдена", "Вернитесь на главную."),
        ("磨坊", "", "抱歉，您访问的页面不存在。"),
        ("水車", "お探しのページは見つかりませんでした", "トップへ戻る"),
    ],
)
def test_errors(title, heading, text):
    assert junk_in(title, heading, f"{heading}\n{text}") == "not-found"


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Site under maintenance", "Please try again later."),
        ("Mills", "We are down for scheduled maintenance. Please try again later."),
        ("Mills", "Briefly unavailable for scheduled maintenance. Check back in a minute."),
        ("503 Service Temporarily Unavailable", "nginx"),
        ("Mills", "There has been a critical error on this website."),
    ],
)
def test_outages(title, text):
    assert junk_in(title, "", text) == "outage"


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Before you continue to Mills", "We use cookies and data to deliver it.\nAccept all"),
        ("Mills", "We and our 812 partners store cookies on your device. You may accept or not."),
        ("Ihre Privatsphäre", "Wir verwenden Cookies. Bitte zustimmen."),
    ],
)
def test_consent_walls(title, text):
    assert junk_in(title, "", text) == "consent-wall"


@pytest.mark.parametrize(
    ("heading", "text"),
    [
        ("How to fix a page not found error", "Look at the server's log first."),
        ("404 Not Found", "This status code indicates that the server cannot find a resource."),
        ("404 Not Found", STORY * 3),
        ("404", STORY),
        ("CS 410: Text Information Systems", STORY),
        ("Bus 410", "It stops at the mill."),
        ("Error: File not found", STORY),
        ("Old releases", "Version 1 is no longer available. This page lists the others."),
        ("Troubleshooting", "Start by checking your connection to the router."),
        ("Muting", "If you have been blocked by another member, you cannot write to them."),
        ("Security check", "All visitors pass one at the gate. Bags are scanned automatically."),
        ("Maintenance", "The wheel is under maintenance until May, but the shop is open."),
        ("Internal Server Error", STORY),
        ("Room 404", "It is on the fourth floor."),
        ("Missing", STORY),
        ("Miller not found after the flood", "Police are still looking."),
        ("Why sites ask if you are a robot", 'They say "verify you are human", and little else.'),
        ("Are you a robot?", STORY * 6),
        ("Just a moment", "A poem about the time that a wheel takes to turn once, at dusk."),
        ("Security check", "Bags are searched at the gate, so please allow ten minutes for it."),
        ("Contact", f"{STORY[:250]} Please confirm that you are not a robot."),
        ("Cookie policy", "We use cookies to keep you logged in. You may reject them at any time."),
        ("Oat biscuits", "We use oats in all our cookies, and most visitors agree with that."),
        ("Closed today", "The mill is not available for visits. See you tomorrow."),
    ],
)
def test_pages_that_only_use_the_same_words(heading, text):
    assert junk_in(f"{heading} | Mills", heading, f"{heading}\n{text}") is None


@pytest.mark.parametrize(
    ("html", "headers", "verdict"),
    [
        ("<title>Just a moment...</title><noscript>Checking your browser</noscript>", [], True),
        ("<p>Verifying that you are not a bot</p><script>solve()</script>", [], True),
        ("<script>window._cf_chl_opt = {}</script>", [], True),
        ("<div id=app></div>", [("X-Amzn-Waf-Action", "challenge")], True),
        ("<div id=app></div><script>start()</script>", [], False),
        (f"<p>{STORY * 6}</p><code>window._cf_chl_opt</code>", [], False),
    ],
    ids=range(6),
)
def test_a_bot_check_is_known_from_its_markup(html, headers, verdict):
    url = "http://mills.test/"
    page = Page(Task(url, Seed(url)), "id", 0, "text/html", headers=headers)
    assert is_bot_check(page, html.encode()) is verdict
