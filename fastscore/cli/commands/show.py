"""fastscore show"""

from fastscore.cli.options import CardPath, Json
from fastscore.cli.output import print_json, print_result


def command(card: CardPath, as_json: Json = False) -> None:
    """Print a card so that a person could score a row by hand.

    Points include each item's weight, and cuts are at full precision. With --json, the output is a card file.

    Examples:
      fastscore show card.yaml
      fastscore show card.yaml --json
    """
    from fastscore.card import load_all

    cards = load_all(card)
    if as_json:
        print_json(cards[0] if len(cards) == 1 else cards)
    else:
        from fastscore.report.card import card_sheet

        print_result(*(part for each in cards for part in card_sheet(each)))
