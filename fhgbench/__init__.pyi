# The public API. lazy_loader and runtime.fingerprint read these imports at run time.
from .classifiers.conformance import check_classifier as check_classifier
from .data.clip import Clip as Clip
from .data.clip import Corpus as Corpus
from .data.event import Event as Event
from .data.scores import Scores as Scores
from .data.track import Track as Track
from .data.video import Frame as Frame
from .errors import InputError as InputError
from .evaluation.ensembles import Ensemble as Ensemble
from .evaluation.protocols import LeaveOneSubjectOut as LeaveOneSubjectOut
from .evaluation.protocols import SubjectKFold as SubjectKFold
from .evaluation.runner import Method as Method
from .evaluation.runner import cross_validate as cross_validate
from .evaluation.statistics import summarise as summarise
from .features.base import PixelFeatures as PixelFeatures
from .features.base import TrackFeatures as TrackFeatures
from .inference.batch import analyze as analyze
from .inference.frame_signals import measure_frames as measure_frames
from .prediction.recogniser_file import load_recogniser as load_recogniser
from .prediction.recogniser_file import save_recogniser as save_recogniser
from .reports.results import compare_methods as compare_methods
from .reports.results import load_results as load_results
from .runtime.cache import Cache as Cache
from .runtime.workspace import Workspace as Workspace
from .tasks.parts import load_ensemble as load_ensemble
from .tracking.tracked_video import track_corpus as track_corpus

__version__: str
