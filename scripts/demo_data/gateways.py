"""Sea ports and border posts, with their shares of the trade that passes there."""

import pandas as pd

from demo_data.federal import Federal
from demo_data.ground import nearest_rows
from demo_data.sources import Sources, assumptions

# The demo's name for a harbour, and how the name of its leading port begins. Other ports count with the nearest.
HARBOURS = {
    "Baltimore": "Baltimore",
    "Beaumont": "Beaumont",
    "Boston": "Boston",
    "Charleston": "Port of Charleston",
    "Corpus Christi": "Corpus Christi",
    "Houston": "Houston",
    "Jacksonville": "Jacksonville",
    "Los Angeles": "Port of Los Angeles",
    "Miami": "PortMiami",
    "Mobile": "Mobile",
    "New Orleans": "New Orleans",
    "New York and New Jersey": "New York",
    "Oakland": "Port of Oakland",
    "Philadelphia": "Philadelphia",
    "Portland": "Port of Portland, OR",
    "Savannah": "Port of Savannah",
    "Seattle": "Seattle",
    "Tampa": "Tampa",
    "Virginia": "Virginia",
}
# The busiest crossings at the end of a freeway. Others count with the nearest on their border.
POSTS = {
    "CAN": [
        "Blaine",
        "Buffalo Niagara Falls",
        "Champlain Rouses Point",
        "Detroit",
        "Houlton",
        "Pembina",
        "Port Huron",
        "Sweetgrass",
    ],
    "MEX": ["El Paso", "Laredo", "Nogales", "Otay Mesa"],
}
BORDERS = {"CAN": "US-Canada Border", "MEX": "US-Mexico Border"}


def harbours(federal: Federal) -> pd.DataFrame:
    """`name`, `lon`, `lat`, and the `imports_kt` and `exports_kt` of the ports that count with each."""
    ports = federal.ports
    leading = pd.DataFrame([ports[ports.name.str.startswith(start)].iloc[0] for start in HARBOURS.values()])
    table = leading[["lon", "lat"]].round(3).reset_index(drop=True)
    table.insert(0, "name", [f"Port of {name}" for name in HARBOURS])
    return table.join(ports[["imports_kt", "exports_kt"]].groupby(nearest_rows(ports, table)).sum())


def border_posts(federal: Federal, country: str) -> pd.DataFrame:
    """`name`, `lon`, `lat`, and the `loads` of the crossings that count with each."""
    crossings = federal.crossings[federal.crossings.border == BORDERS[country]].dropna(subset="lon")
    table = crossings.set_index("name").loc[POSTS[country], ["lon", "lat"]].reset_index()
    table["name"] += " border post"
    return table.join(crossings.loads.groupby(nearest_rows(crossings, table)).sum())


def place_partners(sources: Sources) -> pd.DataFrame:
    """A partner overseas stands at its largest port, and a neighbour at a city beyond the border."""
    partners, towns = assumptions("partners"), sources.towns()
    spots = {port["properties"]["port"]: port["geometry"]["coordinates"] for port in sources.searoute("ports")}
    abroad = towns[towns.country != "US"].drop_duplicates("name")
    spots |= dict(zip(abroad.name, zip(abroad.lon, abroad.lat, strict=True), strict=True))
    lon, lat = zip(*(spots[at] for at in partners.pop("at")), strict=True)
    return partners.assign(lon=lon, lat=lat).round(3)


def build_gateways(federal: Federal, traded: pd.DataFrame) -> pd.DataFrame:
    """`traded` has each partner's tons of `imports` and `exports`. The neighbours' all go by land, the rest by sea."""
    share, overseas = traded / traded.sum(), traded.index.drop(list(POSTS))
    ports = harbours(federal).assign(country=";".join(overseas), by_sea=True)
    for flow in traded:
        ports[flow] = share[flow][overseas].sum() * ports[f"{flow}_kt"] / ports[f"{flow}_kt"].sum()
    parts = [ports]
    for country in POSTS:
        posts = border_posts(federal, country).assign(country=country, by_sea=False)
        parts.append(posts.assign(**{flow: share[flow][country] * posts.loads / posts.loads.sum() for flow in traded}))
    table = pd.concat(parts, ignore_index=True).rename(columns={"imports": "import_share", "exports": "export_share"})
    return table[["name", "lon", "lat", "import_share", "export_share", "country", "by_sea"]].round(4)
