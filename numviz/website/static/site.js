// @ts-check
// The script of every page of the site.

import { writeAddress } from "./address.js";
import { startLesson } from "./lesson.js";
import { mount } from "./view.js";

if (document.getElementById("lesson")) startLesson();
else if (document.getElementById("view")) mount();
writeAddress();
