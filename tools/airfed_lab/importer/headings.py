"""Headings, as they are compared."""

import re
import unicodedata


def plain(heading: str) -> str:
    """Without case, spacing or PM's usual unit: "PM2,5 (µg/m³)" is "pm2.5"."""
    text = unicodedata.normalize("NFKC", heading).casefold().replace("%", "pct")
    text = re.sub(r"(?<=\d)[._,](?=\d)", "\0", text)
    text = re.sub(r"[^\w\0]|_", "", text).replace("\0", ".")
    return re.sub(r"(?<=\d)[uμ]?gm3?$", "", text)
