from airfed_acquisition.fake.faults import Fault
from airfed_client.condition import Teller


def test_only_news_and_reminders_are_sent_and_a_stuck_sensor_is_news(station, rig, clock):
    sent = []
    teller = Teller(station, sent.append, clock)
    rig.run(60)
    for _ in range(3):
        teller.tell()
        rig.run(60)
    assert [[one.name for one in told.troubles] for told in sent] == [
        ["preprocessing stopped", "monitor stopped"]
    ]

    rig.run(600)
    teller.tell()
    assert sent[1] == sent[0]

    rig.run_with(Fault.WEATHER_FROZEN, 200)
    teller.tell()
    assert (sent[2].troubles[0].name, sent[2].simulated) == ("weather sensor", False)
    assert "frozen" in sent[2].troubles[0].detail

    clock.sleep(600)
    teller.tell()
    assert [one.name for one in sent[3].troubles[:2]] == ["acquisition stopped", "weather sensor"]
