import numpy as np
import pytest

from macbook.answers import Answers
from macbook.crowds import RecordedCrowd
from macbook.errors import InputError


def test_replays_the_first_answer_and_offers_only_whole_tasks():
    answers = Answers.empty(2, 2, labels=2).with_rows(
        task=[0, 0, 0, 1, 1], worker=[1, 1, 1, 0, 0], label=[0, 1, 1, 0, 0], value=[1, 0, 1, 1, 1]
    )
    crowd = RecordedCrowd(answers)
    assert crowd.available.toarray().tolist() == [[False, True], [False, False]]
    assert crowd.answer(*np.array([[0, 0], [1, 0], [1, 1]])).tolist() == [0, 1]
    with pytest.raises(InputError, match="never answered"):
        crowd.answer(*np.array([[1], [1], [1]]))
