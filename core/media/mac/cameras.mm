#include "media/cameras.h"

#import <AVFoundation/AVFoundation.h>
#include <future>

#include "base/error.h"

namespace posescope {

std::vector<Camera> list_cameras() {
  std::vector<Camera> cameras;
  @autoreleasepool {
    // The list is made in the same order as OpenCV's, so that the numbers agree.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
    NSArray* devices = [[AVCaptureDevice devicesWithMediaType:AVMediaTypeVideo]
        arrayByAddingObjectsFromArray:[AVCaptureDevice devicesWithMediaType:AVMediaTypeMuxed]];
#pragma clang diagnostic pop
    for (AVCaptureDevice* device in [devices
             sortedArrayUsingDescriptors:@[ [NSSortDescriptor sortDescriptorWithKey:@"uniqueID" ascending:YES] ]]) {
      std::vector<CameraMode> modes;
      for (AVCaptureDeviceFormat* format in device.formats) {
        const CMVideoDimensions size = CMVideoFormatDescriptionGetDimensions(format.formatDescription);
        for (AVFrameRateRange* range in format.videoSupportedFrameRateRanges)
          modes.push_back({{size.width, size.height}, range.maxFrameRate});
      }
      cameras.push_back(
          {static_cast<int>(cameras.size()), device.localizedName.UTF8String, useful_modes(modes),
           device.uniqueID.UTF8String,
           static_cast<bool>([device.deviceType isEqualToString:AVCaptureDeviceTypeBuiltInWideAngleCamera])});
    }
  }
  return cameras;
}

void require_camera(int number) {
  if (number >= std::ssize(list_cameras())) fail("camera {} is not connected", number);
  if ([AVCaptureDevice authorizationStatusForMediaType:AVMediaTypeVideo] == AVAuthorizationStatusNotDetermined) {
    const auto answered = std::make_shared<std::promise<void>>();
    const auto ask = ^{
      [AVCaptureDevice requestAccessForMediaType:AVMediaTypeVideo
                               completionHandler:^(BOOL) {
                                 answered->set_value();
                               }];
    };
    if ([NSThread isMainThread])
      ask();
    else
      dispatch_async(dispatch_get_main_queue(), ask);
    answered->get_future().wait_for(std::chrono::seconds(30));
  }
  if ([AVCaptureDevice authorizationStatusForMediaType:AVMediaTypeVideo] != AVAuthorizationStatusAuthorized) {
    fail("camera {} is denied: allow posescope in System Settings, Privacy & Security, Camera", number);
  }
}

}  // namespace posescope
