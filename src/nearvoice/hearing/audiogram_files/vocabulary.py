"""The words of audiogram files and their tags. The app reads files with the same lists."""

from collections import defaultdict

_BONE_WORDS = """bone bc knochen knochenleitung kl osseuse osea ossea been beengeleiding co vo
    vibrator oscillator mastoid forehead lbc rbc bcl bcr"""
_UNRELATED_TEST_WORDS = """ucl ull ldl mcl udl uncomfortable comfortable discomfort comfort
    unbehaglichkeit unbehaglichkeitsschwelle ubs inconfort aided soundfield sf ff speaker speakers
    loudspeaker speech srt sat sdt wrs reflex reflexes tympanometry tympanogram tymp oae dpoae abr
    assr gain target targets"""

# In lower case and without accents. A word may have several tags.
_WORDS_BY_TAG = {
    "left": """left links linke linker linkes gauche izquierdo izquierda sinistro sinistra sinister
        esquerdo esquerda vanster venstre vasen lewe lewy левое 左 左耳 leftear linkeroor
        l le li lt lft as os og oi oe sx sin lac lbc acl bcl""",
    "right": """right rechts rechte rechter rechtes droit droite derecho derecha destro destra
        dexter direito direita hoger højre høyre oikea prawe prawy правое 右 右耳 rightear
        rechteroor r re rt ad od dx rac rbc acr bcr""",
    "both": "both bilateral binaural beide beidseits ambos au",
    "air": """air ac luft luftleitung ll aerienne aerea lucht luchtgeleiding ca va unaided insert
        inserts headphone headphones earphone earphones phones tdh lac rac acl acr""",
    "bone": _BONE_WORDS,
    "unrelated test": _UNRELATED_TEST_WORDS,
    "other test": f"{_BONE_WORDS} {_UNRELATED_TEST_WORDS}",
    "masked": "masked maskiert vertaubt masque m",
    "unmasked": "unmasked unmaskiert unvertaubt",
    "masking": "masking masker mask vertaubung",
    "no response": "nr noresponse",
    "frequency": """frequency frequencies freq freqs f hz hertz khz cfs frequenz frequenzen
        frequence frecuencia frequenza frequentie frequencia frekvens pitch pitches tonhohe""",
    "kilo": "k khz",
    "level": """threshold thresholds thresh thr level levels db dbs decibels hl dbhl htl loss value
        values intensity sensitivity schwelle horschwelle pegel seuil umbral soglia drempel""",
    "hearing level": "hl dbhl",
    "other unit": "spl dbspl sl dbsl nhl dbnhl ehl dba dbfs pa phon phons",
    "ear": """ear ears side channel ohr seite oreille cote oido orecchio orelha ouvido oor ucho
        korva ora øre lado earside laterality""",
    "test": "test tests testing conduction leitung pathway transducer measurement measure",
    "kind": "type kind mode condition unit units einheit",
    "subject": """listener listeners name id seqn subject subjects patient patients participant
        participants client person surname""",
    "summary": "pta average avg mean total",
    "metadata": """note notes comment comments remark remarks bemerkung description date datum time
        timestamp created updated year cycle age dob birth born sex gender tester audiologist
        examiner clinician operator clinic location site room audiometer serial version
        app software format schema meta metadata index row uuid email address reliability
        quality degree severity diagnosis tinnitus otoscopy gap nontest""",
    "filler": """audiogram audiograms audiogramm audiogramme audiograma audiometry audiometric
        hearing pure tone tones puretone data result results point points records items entries
        tested measured in of the for at and is y n only""",
}

# Too short or too common to be interpreted inside a sentence.
AMBIGUOUS_IN_FREE_TEXT = frozenset(
    """l le li lt as os og oi oe sx sin r re rt ad od dx au lac rac acl acr ll ca va co vo kl sf
    ff m pa sl sat been speech target targets gain comfort comfortable""".split()  # noqa: SIM905
)

PHRASES = {
    "no response": "nr",
    "keine antwort": "nr",
    "n r": "nr",
    "not masked": "unmasked",
    "non masked": "unmasked",
    "no masking": "unmasked",
    "without masking": "unmasked",
    "not aided": "unaided",
    "with aids": "aided",
    "with hearing aids": "aided",
    "with hearing aid": "aided",
    "sound field": "soundfield",
    "free field": "soundfield",
    "supra aural": "headphones",
    "non test": "nontest",
    "masking ear": "nontest",
    "masker ear": "nontest",
    "test id": "index",
    "air bone gap": "gap",
    "db a": "dba",
    "db n hl": "nhl",
    "db e hl": "ehl",
    "a c": "ac",
    "b c": "bc",
    "a d": "ad",
    "a s": "as",
    "a u": "au",
}

NOT_MEASURED = frozenset(
    {"", "-", "--", "–", "—", ".", "na", "n/a", "#n/a", "nan", "none", "null", "nt", "dnt", "cnt"}
    | {"not tested", "not measured"}
)
YES = frozenset({"true", "yes", "y", "ja", "x", "1"})
NO = frozenset({"false", "no", "n", "0"})


def _index_tags_by_word() -> dict[str, list[str]]:
    tags = defaultdict(list)
    for tag, words in _WORDS_BY_TAG.items():
        for word in words.split():
            tags[word].append(tag)
    return dict(tags)


TAGS = _index_tags_by_word()
