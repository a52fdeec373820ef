"""The transcription service: from the sound of a short recording to a MIDI file."""

import asyncio
from typing import IO

from pianoprint.errors import InputError
from pianoprint.performance.origin import origin_of
from pianoprint_services.rpc.stage import Stage
from pianoprint_services.rpc.work import Answer, AudioWork
from pianoprint_services.runtime import metrics
from pianoprint_services.stages.transcriber_process import TranscriberProcess


class Transcribe(AudioWork):
    service = "transcription"

    any_length: bool = False  # for a corpus, which only a caller who may train can send

    async def run(self, stage: "TranscriptionStage", audio: IO[bytes]) -> Answer:
        most = None if self.any_length else stage.settings.max_request_audio_seconds
        outcome = "failed"
        try:
            with metrics.TRANSCRIPTIONS_IN_HAND.track_inprogress():
                if most and stage.transcriber.in_hand:  # or a long file would wait only to be refused
                    await stage.measurer.run(audio, most)
                midi, seconds = await stage.transcriber.run(audio, most)
            outcome = "done"
        except InputError:
            outcome = "refused"
            raise
        except asyncio.CancelledError:
            outcome = "cancelled"
            raise
        finally:
            metrics.TRANSCRIPTIONS.labels(outcome).inc()
        metrics.TRANSCRIPTION_SECONDS.observe(seconds)
        if origin := origin_of(midi):
            metrics.TRANSCRIBED_AUDIO_SECONDS.inc(origin.seconds)
        return Answer(midi)


class TranscriptionStage(Stage):
    """It starts nothing until audio comes."""

    works = (Transcribe,)

    def __init__(self) -> None:
        super().__init__()
        self.transcriber = TranscriberProcess("transcribe", self.settings)
        self.measurer = TranscriberProcess("measure", self.settings)
