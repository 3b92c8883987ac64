"""What error pages, bot checks and consent dialogs say, in the web's most used languages.

All patterns are for text in lower case, with straight apostrophes.
"""

import re


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


_THING = (
    "(?:page|file|url|article|post|product|item|content|document|resource|topic|thread|listing)"
)
_NOT = "(?:n't| ?not|'t)"

_STOCK_ERROR = (
    r"(?:invalid|no) (?:thread|topic|forum|post) specified|no text in this page"
    r"|this topic does not exist yet"
)
_OPENS = r"(?:^|(?<=[.!?,:…] )|(?<=\n)|(?<=we are )|(?<=we're ))"

# Says that something is missing. In a sentence, it may be about anything.
MISSING = _any_of(
    r"\b(?:404|410)\b",
    _STOCK_ERROR,
    rf"(?:{_THING} )?(?:is |was )?(?:not found|unavailable|not available|missing)",
    rf"(?:{_THING} )?(?:(?:can|could){_NOT}|can't) be found",
    rf"(?:{_THING} )?(?:does{_NOT} exist|(?:is )?no longer (?:exists|available)|is{_NOT} here)",
    rf"(?:we )?(?:(?:can|could){_NOT}|can't) (?:seem to )?find (?:th(?:at|is|e) {_THING}|it)",
    rf"nothing (?:was )?(?:found|here)|no such {_THING}",
    r"(?:seite )?(?:wurde |konnte )?(?:leider )?nicht gefunden(?: werden)?|seite existiert nicht",
    r"(?:page )?(?:est )?(?:introuvable|non trouvée|n'existe (?:pas|plus))",
    r"(?:página )?(?:no|não) (?:se ha |fue |foi )?(?:encontrad[ao]|existe)",
    r"(?:pagina )?(?:non (?:è stata )?trovata|non esiste|niet gevonden|bestaat niet)",
    r"nie znaleziono(?: strony)?|strona nie (?:istnieje|została znaleziona)|stránka nenalezena",
    r"(?:sidan )?(?:hittades inte|kunde inte hittas)|(?:siden )?(?:blev |ble )?ikke fun[dn]et",
    r"(?:страница )?не (?:найдена|существует)|сторінк[ау] не знайден[ао]",
    r"(?:sayfa )?bulunamadı|(?:halaman )?tidak ditemukan|không tìm thấy(?: trang)?",
    r"(?:页面|頁面|网页|網頁|内容|文章)?(?:不存在|未找到|没有找到|找不到)(?:该?页面|網?頁面?)?",
    r"(?:お探しの)?(?:ページ[がは])?見つかりません(?:でした)?|(?:페이지를 )?찾을 수 없습니다",
    r"الصفحة غير موجودة|पृष्ठ नहीं मिला",
)
# Names the page that the reader asked for.
THIS_PAGE = _any_of(
    _STOCK_ERROR,
    rf"{_THING} (?:that )?you(?:'re|'ve| are| were| have)? (?:looking|requested|tr|asked|want)",
    rf"requested {_THING}|\bth(?:is|at) (?:page|url)\b|^\W*(?:error\W+)?(?:404\W+)?page not found",
    r"(?:angeforderte|gesuchte|gewünschte|diese) seite|page (?:demandée|que vous)|cette page",
    r"página (?:solicitada|que (?:busca|está|você|procura))|esta página",
    r"pagina (?:richiesta|che)|(?:deze|opgevraagde) pagina|(?:запрашиваемая|такая|эта) страница",
    r"[您你]要?(?:访问|訪問|查找|请求|找)的|お探しのページ|요청하신 페이지",
)
OF_A_PAGE = _any_of(r"404|410|\bp[aá]g(?:e|ina)\b|seite|nothing|[^\0-\x7f]")
# Says that the whole site is out of service for now.
OUTAGE = _any_of(
    r"(?:\b5\d\d )?(?:internal server|database(?: connection)?|server|application) error",
    r"(?:\b5\d\d )?(?:bad gateway|gateway time-?out)|(?:429 )?too many requests",
    r"(?:\b503 )?(?:(?:service|server|(?:web)?site) (?:is )?(?:temporarily |currently )?"
    r"|temporarily )(?:unavailable|offline|down|too busy)(?: for maintenance)?",
    r"establishing a database connection|(?:can|could) ?not connect to (?:the )?database",
    r"(?:(?:web)?site )?(?:is )?(?:currently |briefly )?"
    r"(?:under(?:going)?|down for|unavailable for) (?:scheduled )?maintenance",
    r"(?:we'll|we will|will) be (?:right )?back(?: soon| shortly)?",
    r"there has been a critical error on this website",
    r"wartungsarbeiten|site en maintenance|sitio en mantenimiento|site em manutenção",
    r"ведутся технические работы|(?:网站|系统)维护中|メンテナンス中(?:です)?",
)
# What a headline says besides its message.
FILLER = _any_of(
    r"\b(?:o+ps|who+ps|uh.oh|oh no|sorry|we're|we are|error|http|the|that|this|please|hmm+)\b",
    r"\b(?:fehler|erreur|errore|erro|ошибка|die|diese|la|cette|esta|ups|oups)\b",
    r"抱歉|对不起|错误|錯誤|エラー",
    THIS_PAGE.pattern + r"|\bfor\b",
)

# Asks the reader to show that they are a person.
CHALLENGE = _any_of(
    r"(?:(?:verify|confirm|prove|check)(?:ing)?|mak(?:e|ing) sure|show|ensure)"
    r" (?:that |if |whether |to us )?you(?:'re| are) (?:not )?(?:a )?(?:real )?"
    r"(?:human|person|(?:ro)?bot)",
    r"are you (?:a )?(?:human|(?:ro)?bot)|think (?:that )?you (?:are|were|might be) a (?:ro)?bot",
    r"(?:checking|verifying) (?:your browser before|if the site connection)",
    rf"{_OPENS}(?:checking|verifying) your (?:browser|connection|request)",
    rf"{_OPENS}you have been blocked",
    r"your request is being verified|enable js and disable any ad ?blocker",
    r"the requested url was rejected",
    r"review the security of your connection|enable javascript and cookies to continue",
    r"(?:unusual|suspicious|automated) (?:traffic|activity|requests) from your",
    r"(?:complete|solve) (?:the|this) (?:security check|captcha|challenge|puzzle) (?:below|to)",
    r"press (?:&|and) hold to confirm|(?:type|enter) the characters you see",
    r"request unsuccessful\. \w+ incident",
    r"dass (?:sie|du) (?:ein mensch|kein (?:ro)?bot(?:er)?)|browser wird (?:über|ge)prüft",
    r"vous (?:êtes (?:un )?humain|n'êtes pas un (?:ro)?bot)|vérification de votre navigateur",
    r"(?:eres|es) (?:un (?:ser )?)?humano|no (?:eres|es) un (?:ro)?bot|não é um robô|você é humano",
    r"non sei un (?:ro)?bot|(?:je|u) geen (?:ro)?bot|nie jesteś (?:ro)?botem",
    r"вы (?:не (?:ро)?бот|человек)|проверка (?:вашего )?браузера",
    r"[您你](?:是真人|不是机器人|不是機器人)|请完成.{0,6}验证|正在(?:检查|验证)您的浏览器",
    r"ロボットではない|人間であることを確認|로봇이 아님|사람인지 확인",
)
# Headlines that only a bot check has, if the page says little else.
CHECKPOINT = _any_of(
    r"just a moment|one (?:more step|moment)|attention required|pardon our interruption",
    r"(?:security|browser|(?:ro)?bot|human) (?:check(?:point)?|verification|challenge)",
    r"(?:client|captcha) challenge|verification required|access (?:to this page has been )?denied",
    r"einen moment|nur einen moment|sicherheitsüberprüfung|un instant|un momento|um momento",
    r"один момент|请稍候|安全验证|人机验证|しばらくお待ちください",
    CHALLENGE.pattern,
)
AUTOMATION = _any_of(
    r"\b(?:ro)?bots?\b|captcha|automat(?:ed|ion)|\bhuman\b|browser|javascript",
    r"ray id|reference #|permission|scrap(?:e|ing)|firewall|blocked|security s|proof.of.work",
    CHALLENGE.pattern,
)

# The site, speaking of its own cookies.
COOKIE_NOTICE = _any_of(
    r"\b(?:we|(?:this|our) (?:web)?site)\b[^.]{0,80}\b(?:use|set|store)s? (?:\S+ ){0,3}cookies",
    r"we and our (?:\d+ |trusted )?partners|(?:accept|reject|allow) (?:all|cookies)",
    r"(?:wir|website|seite) (?:verwende[nt]|nutz(?:en|t))[^.]{0,60}cookies|wir und unsere",
    r"utilis(?:ons|e)[^.]{0,60}cookies|nos partenaires|(?:usa|utiliza)(?:mos)?[^.]{0,60}cookies",
    r"utilizz(?:iamo|a)[^.]{0,60}cookie|gebruik(?:en|t)[^.]{0,60}cookies|plików cookie",
    r"использу(?:ем|ет)[^.]{0,60}(?:cookie|куки)|使用\s?cookie|cookie\s?を使用|쿠키를 사용",
)
CONSENT_HEADLINE = _any_of(
    r"before you (?:continue|go on)(?: to .*)?|we (?:value|care about|respect) your privacy",
    r"(?:your )?(?:privacy|cookie) (?:choices|consent|preferences?|settings)(?: cent(?:er|re))?",
    r"(?:manage )?(?:your )?consent|your privacy(?: matters)?|^we use cookies",
    r"bevor sie (?:zu .* weitergehen|fortfahren)|ihre privatsphäre|cookie-einstellungen",
    r"avant (?:de continuer|d'accéder à .*)|antes de (?:continuar|ir a .*)|prima di continuare",
)
ASKS_CONSENT = _any_of(
    r"accept|agree|reject|consent|akzeptier|zustimm|einwillig|acept|aceit|accett|akkoord|zgod",
    r"соглас|принять|同意|동의",
)

# How a text about such pages differs from them.
EXPLAINS = _any_of(
    r"(?:status|response|error) code (?:is|that|which|means|meaning|indicates)|statuscode",
    r"\b(?:means|meaning|indicates|indicating) that\b|\b(?:is|are) (?:returned|raised|thrown)\b",
    r"\b(?:returns|responds with) (?:an? )?(?:http )?4\d\d|```",
)
