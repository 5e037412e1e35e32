"""A small language model's probabilities for the topic of each text in ``news``.

The model is asked one multiple-choice question about each text, with no examples, and its
probabilities for the four topics' names are scaled to sum to 1. These answers are model-labelled.
The model was tuned on a collection of tasks that includes AG News, from which the texts come, so it
may be better here than it would be on new texts.

This needs PyTorch and a download, so it is run once and its table is stored.
"""

import pandas as pd
import torch
from sklearn.utils import gen_batches
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from macbook.datasets import load_crowd
from macbook.studies import save_table

MODEL = "google/flan-t5-small"
NAMES = {"world": "World", "sports": "Sports", "business": "Business", "science": "Science"}
PROMPT = "{text}\n\nWhat is this text about?\nOPTIONS:\n- World\n- Sports\n- Business\n- Science"

if __name__ == "__main__":
    texts = load_crowd("news").texts.sort_values(key=lambda texts: texts.str.len())
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForSeq2SeqLM.from_pretrained(MODEL).eval()
    first_tokens = [ids[0] for ids in tokenizer(list(NAMES.values())).input_ids]
    found = []
    for some in gen_batches(len(texts), 16):
        prompts = [PROMPT.format(text=text) for text in texts.iloc[some]]
        inputs = tokenizer(prompts, padding=True, return_tensors="pt")
        start = torch.full((len(prompts), 1), model.config.decoder_start_token_id)
        with torch.no_grad():
            logits = model(**inputs, decoder_input_ids=start).logits[:, 0, first_tokens]
        found += logits.softmax(dim=1).tolist()
    table = pd.DataFrame(found, texts.index, list(NAMES)).sort_index().reset_index()
    command = "python benchmarks/model_labels.py"
    save_table("news_model_labels", table, command=command, seed=0, peers=("torch", "transformers"))
