#pragma once

constexpr int LIMIT = 255;
