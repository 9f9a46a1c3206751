from tests.support import run


def test_a_spreadsheet_goes_through_a_pipe_to_audacity_and_back(tmp_path):
    sheet = (
        "\ufeffSurvey\r\nFile;Start;End;Species\r\na.wav;0:01,5;0:02,25;Tawny owl\r\nb.wav;;;\r\n"
    )
    options = ["--rename", "tawny owl=owl", "--format", "audacity", "-o", "out"]
    run("convert", *options, stdin=sheet, cwd=tmp_path)
    assert (tmp_path / "out" / "a.txt").read_text() == "1.5\t2.25\towl\n"

    run("convert", "-o", "all.csv", stdin="out/a.txt\nout/b.txt\n", cwd=tmp_path)
    table = "filename,onset,offset,event_label\na,1.5,2.25,owl\nb,,,\n"
    assert (tmp_path / "all.csv").read_text() == table

    refused = run("convert", "all.csv", "-o", "all.csv", cwd=tmp_path, status=2)
    assert "is also an input" in refused.stderr
    assert (tmp_path / "all.csv").read_text() == table
